"""The methods that ship with coalkit, registered as anyone else's would be."""
