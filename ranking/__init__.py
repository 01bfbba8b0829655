"""The one path from a query to a ranked list, and the bundle that it runs on."""
