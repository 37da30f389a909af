"""Every window, dashboard and video."""
