"""One module per family of commands. Each imports its work only when run, so that `--help` is instant."""
