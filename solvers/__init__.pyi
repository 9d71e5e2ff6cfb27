from .driver import drive as drive
