"""Tasks that are known beyond their program: their supervisors, records and stopping."""
