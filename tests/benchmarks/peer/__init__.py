"""LangGraph's PostgreSQL store and saver, served beside our routes for comparison."""
