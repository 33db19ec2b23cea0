class ClassPathProbe {
    public static void main(String[] classes) {
        for (String name : classes) {
            if (ClassLoader.getSystemResource(name + ".class") != null) System.out.println(name);
        }
    }
}
