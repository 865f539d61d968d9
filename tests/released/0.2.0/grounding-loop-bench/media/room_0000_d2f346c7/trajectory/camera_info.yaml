cx: 24.0
cy: 18.0
fx: 24.0
fy: 24.0
height: 36
width: 48
