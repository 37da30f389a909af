"""Running agents: one episode, evaluations, reports and replays."""
