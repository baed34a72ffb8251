contested: file
