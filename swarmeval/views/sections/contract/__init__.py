"""What does the record contract say?"""
