from genetempo.cli import main

main(prog_name="genetempo")
