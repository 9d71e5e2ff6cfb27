"""Reading graphs and tables from files, and writing results to them."""
