"""Administration: what is done with the server's admin login and not with a credential."""
