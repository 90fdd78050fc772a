"""A summary as tables, plots and pages. Only `figures` and `page` load matplotlib."""
