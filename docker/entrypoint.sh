#!/bin/bash
# Runs a command with ROS 2 and the prodr workspace sourced.
set -e
# shellcheck source=/dev/null
source /ws/install/setup.bash
exec "$@"
