"""Gazebo's services, as far as a ranked agent may have them: none moves the robot or says where."""

from platepatrol.agents.ros.log import Log
from platepatrol.agents.ros.messages import serialise, service_class

_HARMLESS = ("/gazebo/pause_physics", "/gazebo/unpause_physics")
SERVICES = {
    **dict.fromkeys(
        (*_HARMLESS, "/gazebo/reset_world", "/gazebo/reset_simulation"), "std_srvs/Empty"
    ),
    "/gazebo/set_model_state": "gazebo_msgs/SetModelState",
    "/gazebo/get_model_state": "gazebo_msgs/GetModelState",
}
"""The type of each."""


def answer(service: str, log: Log) -> bytes | str:
    """A service's response, or the reason that there is none."""
    if service not in SERVICES:
        return "it is unavailable"
    response = service_class(SERVICES[service])._response_class()
    if service not in _HARMLESS:
        reason = "An agent has only its camera and its wheels. To begin elsewhere, use --start."
        log.warn(f"{service} does nothing here. {reason}")
        if hasattr(response, "status_message"):
            response.status_message = reason
    return serialise(response)
