"""What lies around and over the map: the header, the sidebar, the log and the menus."""
