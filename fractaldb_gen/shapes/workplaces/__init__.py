"""What is found on tables and in warehouses."""
