description: Your own class, named by algorithm._target_=my_module.MyClass
_target_: null
