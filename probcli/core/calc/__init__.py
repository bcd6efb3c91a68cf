"""`calc`: definitions, facts and questions, answered by the first method that applies."""
