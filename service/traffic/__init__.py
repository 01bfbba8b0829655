"""Recording what was searched for and clicked, in the files that `corpus.clicklog.traffic` reads."""
