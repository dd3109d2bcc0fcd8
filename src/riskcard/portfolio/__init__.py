"""From a table of cells to clients, periods, outcomes and inputs."""
