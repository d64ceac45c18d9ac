"""One file for each model. The name of the file is the name of the model, and it defines `MODEL`."""
