"""What the server watches over between reviews: its own hooks, the tree of Queues, and stranded work."""
