from genetempo.cli import program

program()
