"""Where does more stop paying?"""
