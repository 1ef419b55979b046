"""How large must a study be, and how early could it stop?"""
