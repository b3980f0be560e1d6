"""`make bench`: this server beside Volcano's, or beside a webhook that does nothing."""
