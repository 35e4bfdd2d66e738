"""How a plain table was read, and the dialog that changes it."""
