"""Questions about marked street images, and driving in a closed loop."""
