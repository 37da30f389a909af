"""The stand-in for `rospy`. A node gets these names, which mean what they do in ROS Noetic."""

from platepatrol.agents.ros.messages import Message, message_class
from platepatrol.agents.ros.node.rospy import core, logs, services, timers, topics
from platepatrol.agents.ros.times import Duration, Time

_NAMES = {
    core: (
        "DEBUG INFO WARN ERROR FATAL ROSException ROSInitException ROSInterruptException "
        "ROSSerializationException ROSTimeMovedBackwardsException delete_param get_name "
        "get_namespace get_param get_param_names has_param init_node is_shutdown myargv "
        "on_shutdown resolve_name search_param set_param signal_shutdown spin "
    ),
    services: ("Service ServiceException ServiceProxy wait_for_service"),
    timers: ("Rate Timer TimerEvent get_rostime get_time sleep"),
    topics: ("Publisher Subscriber get_published_topics wait_for_message"),
}
_MEMBERS = {
    **{name: getattr(module, name) for module, names in _NAMES.items() for name in names.split()},
    **logs.FUNCTIONS,
    **{kind.__name__: kind for kind in (Duration, Message, Time, message_class("std_msgs/Header"))},
    "get_caller_id": core.get_name,
    "get_param_cached": core.get_param,
    "is_initialized": lambda: core.node.has_started,
}
globals().update(_MEMBERS)
__all__ = list(_MEMBERS)
