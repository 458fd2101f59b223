# docker compose -f docker/compose.yaml up        flies in Gazebo without a window
# docker compose -f docker/compose.yaml up gui    the same with Gazebo's window, on X11
name: prodr

x-flight: &flight
  image: prodr
  build:
    context: ..
    dockerfile: docker/Dockerfile
  init: true
  environment: &environment
    # DDS discovery stays inside the container.
    ROS_AUTOMATIC_DISCOVERY_RANGE: LOCALHOST

services:
  headless:
    <<: *flight
    command: [ros2, launch, prodr, quadrotor.launch.py, "gui:=false"]

  gui:
    <<: *flight
    profiles: [gui]
    command: [ros2, launch, prodr, quadrotor.launch.py, "gui:=true"]
    environment:
      <<: *environment
      DISPLAY: ${DISPLAY:-:0}
      QT_X11_NO_MITSHM: "1"
    volumes:
      - /tmp/.X11-unix:/tmp/.X11-unix:ro
