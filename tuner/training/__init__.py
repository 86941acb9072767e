"""Training the selector's model. tuner/train.c runs run.py."""
