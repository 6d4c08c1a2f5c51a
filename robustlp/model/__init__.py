"""What is known and what is asked: variables, tables, events and problems."""
