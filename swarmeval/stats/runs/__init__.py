"""Statistics on the runs table. Nothing is ever added up across task kinds."""
