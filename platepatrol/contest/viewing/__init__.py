"""Looking at episodes: in a window, in a video, frame by frame, or from the driver's seat."""
