"""Find the files behind the user's paths, and recognise what they hold."""
