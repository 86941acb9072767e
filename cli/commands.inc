/* The commands, in the order of the help. CLI_COMMAND(name) is built from cli/name.c. */

/* Measuring */

/* Tuning */
CLI_COMMAND(tune)
CLI_COMMAND(select)

/* Results */
CLI_COMMAND(report)

/* Matrices */
