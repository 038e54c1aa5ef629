"""The documents' part in `factstore sync`: e-invoices are recorded, and the rest is archived and left unread."""
