// Reading a mapped file that another process has cut short raises SIGBUS.
#ifndef WAVESMITH_CLI_IO_TRUNCATION_H
#define WAVESMITH_CLI_IO_TRUNCATION_H

// From now on, that ends the process with an error that names the file, and leaves the old outputs.
void catch_truncated_inputs(void);

#endif
