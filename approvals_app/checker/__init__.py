"""An action's own checker: an HTTP endpoint that is sent each request, and answers checks."""
