"""What is known and what is asked: variables, tables, events, and the readers that produce them."""
