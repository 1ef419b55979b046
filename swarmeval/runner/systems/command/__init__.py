"""A user's command, such as a crew of agents written for another framework.

solve          starts the command in the sandbox, and says how it ended
relay          runs beside it there, and takes its HTTP requests
relay_host     carries each request out of the sandbox, and its reply back
server         answers a request through Inspect's bridge and the study's gateway
"""
