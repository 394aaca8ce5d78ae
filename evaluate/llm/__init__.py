"""Everything that talks to LiteLLM."""
