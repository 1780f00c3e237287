"""Where the scan lies in a picture. ``prepare`` and ``predict`` both ask ``finder.find_areas``."""
