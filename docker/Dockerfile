# ROS 2 Jazzy, Gazebo Harmonic and prodr. Build from the repository's root:
#   docker build -f docker/Dockerfile -t prodr .
FROM golang:1.27 AS go
FROM mambaorg/micromamba:2 AS mamba

FROM ros:jazzy AS build
SHELL ["/bin/bash", "-c"]
COPY --from=go /usr/local/go /usr/local/go
RUN apt-get update \
    && apt-get install -y --no-install-recommends ros-jazzy-zenoh-cpp-vendor \
    && rm -rf /var/lib/apt/lists/*
WORKDIR /ws
COPY . src/prodr
RUN source /opt/ros/jazzy/setup.bash && colcon build --packages-select prodr

FROM ros:jazzy
# Mesa draws Gazebo's window where there is no GPU.
RUN apt-get update \
    && apt-get install -y --no-install-recommends libgl1-mesa-dri libegl-mesa0 libglx-mesa0 \
        ros-jazzy-actuator-msgs ros-jazzy-control-msgs ros-jazzy-rmw-zenoh-cpp \
    && rm -rf /var/lib/apt/lists/*
COPY --from=mamba /bin/micromamba /usr/local/bin/micromamba
RUN micromamba create -y -p /usr/local/gazebo -c conda-forge gz-sim8 && micromamba clean -y --all
COPY --from=build /ws/install /ws/install
COPY docker/entrypoint.sh /usr/local/bin/with-prodr

# Gazebo goes last, so that ROS 2 keeps the system's Python.
ENV PATH=$PATH:/usr/local/gazebo/bin GZ_IP=127.0.0.1
RUN useradd --create-home prodr
USER prodr
WORKDIR /home/prodr
# ros2 launch stops its nodes on SIGINT only.
STOPSIGNAL SIGINT
# No health check: the launch, and so the container, ends when any of its processes does.
HEALTHCHECK NONE
ENTRYPOINT ["with-prodr"]
CMD ["ros2", "launch", "prodr", "quadrotor.launch.py", "gui:=false"]
