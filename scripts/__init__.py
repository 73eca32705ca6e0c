"""Development tools: private servers, the test runner and the demo."""
