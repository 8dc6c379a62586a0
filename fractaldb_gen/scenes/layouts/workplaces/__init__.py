"""Where robots work: tables and warehouses."""
