"""Reading a cluster's logs, and calibrating the model by them."""
