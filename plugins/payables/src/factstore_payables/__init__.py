"""Invoices, payments, bank lines and contracts, and what is owed to whom."""
