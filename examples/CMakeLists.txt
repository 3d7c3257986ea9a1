# Each example is built as a user would build it: against the public header and library alone.
