"""Takes a few bars of drums apart, so that single hits can be cut from them."""
