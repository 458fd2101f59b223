// Package multirotor holds a multirotor's odometry, its flight phases and the detection of ground contact.
package multirotor

// Gravity is the acceleration of free fall, m/s².
const Gravity = 9.81
